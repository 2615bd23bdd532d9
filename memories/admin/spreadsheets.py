"""CSV downloads that a spreadsheet opens as text."""

import csv
import re
from collections.abc import Iterable

from django.http import HttpResponse

# Spreadsheets in many languages split a line at semicolons, so a cell may begin after one.
_FORMULA = re.compile(r"(^|;)(?=\s*[=+\-@＝＋－＠])|^(?=[\t\r\n])")


def download(name: str, rows: Iterable[Iterable[object]]) -> HttpResponse:
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = f'attachment; filename="{name}"'
    response.write("\ufeff")  # Without this mark, Excel does not read it as UTF-8.
    csv.writer(response).writerows(map(_as_text, row) for row in rows)
    return response


def _as_text(value: object) -> str:
    return "" if value is None else _FORMULA.sub(r"\1'", str(value))
