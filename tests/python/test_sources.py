"""Code as a string or in files, and the headers that go with it."""

from pathlib import Path

import gpujob
import pytest

USES = "__global__ void k(int* out) { *out = VALUE; }\n"


def value_of(client, source, **options):
    return client.run(source, block=1, args=["out:1"], **options)[0].item()


def write(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n"), ("cp1252", "\r")],
)
def test_headers_are_found_in_any_encoding(client, encoding, line_end):
    write("común/a b.h", "#define VALUE 7\n")
    text = f'#include "../común/a b.h"\n// größer\n{USES}'
    write("my src/k.cu", text.replace("\n", line_end), encoding)
    assert value_of(client, "my src/k.cu") == 7


def test_headers_are_followed_as_a_compiler_would(client):
    write(
        "inc/first.h", '#pragma once\n#include "first.h"\n#define NEXT "second.h"\n#include NEXT\n'
    )
    write("inc/second.h", "#include CHOSEN\n")
    write("inc/third.h", "#define VALUE 3\n")
    write("unused.h", "")
    decoys = '// #include "unused.h"\n/*\n#include "unused.h" */ auto constexpr n = 1\'000;\n'
    write("k.cu", f"{decoys} # /* why not */ include \\\n<first.h>\n{USES}")
    options = {"block": 1, "args": ["out:1"], "defines": {"CHOSEN": '"third.h"'}}
    result = client.run(Path("k.cu"), flags=["-Iinc"], **options)
    assert result[0].item() == 3
    assert "unused.h" not in result._origin.sources


def test_a_header_has_one_name_however_it_is_reached(client, tmp_path):
    write("inc/once.h", "#pragma once\nconstexpr int VALUE = 4;\n")
    write("k.cu", f'#include "inc/once.h"\n#include <once.h>\n{USES}')
    assert value_of(client, tmp_path / "k.cu", include_dirs=["inc"]) == 4
    assert value_of(client, "k.cu", include_dirs=[tmp_path / "inc"]) == 4


def test_findings_name_the_users_own_paths(client):
    write("lib/bad.h", "\nint broken = ;\n")
    write("src/k.cu", '#include "../lib/bad.h"\n')
    finding = client.run("src/k.cu", block=1).findings[0]
    assert (finding.file, finding.line) == ("lib/bad.h", 2)


@pytest.mark.parametrize("header", ["secret.h", "../secret.h", "{here}/secret.h"])
def test_code_in_a_string_reads_only_within_the_named_folders(client, tmp_path, header):
    write("secret.h", "#define VALUE 1\n")
    write("inc/open.h", "#define VALUE 2\n")
    assert value_of(client, f'#include "open.h"\n{USES}', include_dirs=["inc"]) == 2
    source = f'#include "{header.format(here=tmp_path)}"\n{USES}'
    with pytest.raises(gpujob.JobError, match=r"secret\.h"):
        value_of(client, source, include_dirs=["inc"])


def test_with_a_filename_a_string_is_never_a_path(client):
    write("k.cu", USES.replace("VALUE", "1"))
    assert client.run("k.cu", filename="answer.cu", block=1).findings[0].file == "answer.cu"


def test_a_missing_file_is_named(client):
    with pytest.raises(gpujob.RequestError, match=r"cannot read absent\.cu: No such file"):
        client.run("absent.cu", block=1)


def test_a_tilde_is_the_home_or_else_part_of_the_name(client, home):
    write(home / "inc/value.h", "#define VALUE 6\n")
    write("~draft.cu", f"#include <value.h>\n{USES}")
    assert value_of(client, "~draft.cu", flags=["-I", "~/inc"]) == 6
    assert client.exec("cat", stdin=Path("~/inc/value.h"), folder=None).stdout.endswith("6\n")


def test_a_launch_runs_the_kernel_of_a_file_that_has_a_main(client):
    assert value_of(client, USES + "int main() { return 1; }", defines=["VALUE=5"]) == 5
