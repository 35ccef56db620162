"""Portuguese word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DateHints, Language, QueryWords

LANGUAGE = Language(
    code="pt",
    query_words=QueryWords(
        opening="qual quais onde lembra lembras falamos",
        function="""a ao as com como da de do e em eu foi na no nos o onde os
            para por quais qual quando
        que sobre um uma voce""",
        asking="falamos falei falou dissemos disse conversamos discutimos lembra lembras",
        framing="conversa sessao fizemos",
        about="sobre",
        stock="mostra-me mostre-me me+mostra me+mostre",
    ),
    date_hints=DateHints(
        days="hoje ontem anteontem",
        weekdays="segunda-feira terça-feira quarta-feira quinta-feira sexta-feira",
        months="janeiro fevereiro março maio junho julho setembro outubro novembro dezembro",
        units="hora horas minutos, dia dias, semana semanas, mês meses, ano anos",
        markers="há passada passado",
        last="passada passado última",
        this="esta nesta",
        fillers="de da",
        prepositions="em na no à de pela",
        since="desde",
        parts="manhã, tarde, , noite",
        numbers="um dois três quatro cinco seis sete oito nove dez",
    ),
)
