"""How request bodies are read and lists are paged."""

from collections.abc import Mapping
from typing import IO, Any

import msgspec
from rest_framework import pagination, parsers
from rest_framework.exceptions import ParseError


class JSONParser(parsers.JSONParser):
    """Unlike the standard library's reader, this one refuses lone surrogates, which no config or database can hold."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            return msgspec.json.decode(stream.read())
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ParseError(f"The body is not valid JSON: {error}") from error


class Pages(pagination.PageNumberPagination):
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 500
