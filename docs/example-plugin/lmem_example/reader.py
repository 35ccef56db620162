"""Read Example's transcripts, which have one prompt and its reply on each line."""

from collections.abc import Iterator

from indexing.sources import api


def read(source: api.SourceInput) -> Iterator[api.SourceEvent]:
    """Yield the messages after the last read's cursor."""
    with source.open() as file:
        lines = api.JsonLinesReader(source, file)
        builder = lines.resume(api.MessageBuilder("example", "Example"))
        for fields in lines.objects():
            if not isinstance(fields, dict):
                yield fields  # a problem or a note
                continue
            builder.session = api.as_string(fields.get("chatId"))
            builder.ts = builder.ts or api.first_time(source, "time")
            yield from builder.set_time(fields.get("time"), source, lines.number)
            id = api.make_id("example", builder.session, fields.get("turnId"))
            yield from builder.prompt(id, api.render(fields.get("prompt", "")))
            yield builder.reply(api.make_id(id, "reply"), api.render(fields.get("reply", "")))
        yield from lines.finish(builder)
