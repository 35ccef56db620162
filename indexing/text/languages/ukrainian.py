"""Ukrainian word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DateHints, Language

LANGUAGE = Language(
    code="uk",
    date_hints=DateHints(
        days="сьогодні вчора учора позавчора",
        weekdays="понеділок вівторок середу четвер суботу неділю",
        months="січня лютого березня квітня травня червня липня серпня"
        " вересня жовтня листопада грудня",
        units="годину години годин, дні днів, тиждень тижня тижні,"
        " місяць місяця місяці, рік року роки",
        markers="тому минулого цього",
        last="минулий минулу минулого минулої",
        this="цей цю",
        fillers="року",
        prepositions="у",
    ),
)
