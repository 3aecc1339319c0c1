import csv
import io

import pytest

from nfvopt.instances.csv_text import csv_text


def written(value):
    return list(csv.reader(io.StringIO(csv_text(["a", "b"], [[value, 0]]), newline="")))[1][0]


@pytest.mark.parametrize("text", ["=A1", " +1", "-x", "@a", "\t=1", "010", "1e3", "1-2", "3.10", "Mar-1", "TRUE", "'s"])
def test_text_that_a_spreadsheet_would_change_is_marked(text):
    assert written(text) == "'" + text


@pytest.mark.parametrize("text", ["r1", "17", "0", "New York", 'a,"b"\nc', "abilene-30", "3com", "Köln"])
def test_other_text_is_left_alone(text):
    assert written(text) == text


def test_numbers_and_gaps():
    assert csv_text(["a", "b", "c"], [[-1.5, None, 3]]) == "a,b,c\r\n-1.5,,3\r\n"
    assert csv_text(["a"], [["Köln"]]).startswith("\ufeff")
