"""A shader's access outside a buffer is found whatever its form, and a correct one is let be."""

import pytest
from cli import checks, errors, shader
from spirv import optimised_spirv_of, spirv_of

REFERENCES = "#extension GL_EXT_buffer_reference : require\n"
# The members of a struct, and a number within it.
STRUCTS = {
    "vec3": ("vec3 a; vec3 b;", "b.z"),
    "vec4": ("vec4 a; vec4 b;", "a.x"),
    "matrix": ("float a; mat3 b;", "b[2][2]"),
    "array": ("uint a; float b[3];", "b[1]"),
    "nested": ("Inner a[2]; Inner b[2];", "b[1].f"),
}


def with_structs(members, body, qualifier="std430"):
    return shader(
        f"struct Inner {{ vec2 v; float f; }}; struct P {{ {members} }};"
        f"layout({qualifier}, binding = 0) buffer B {{ P p[]; }};"
        "layout(binding = 1) buffer Q { P q[]; };",
        body,
    )


def only_error(gpujob, line):
    (finding,) = errors(gpujob.job(f"check {line} --subgroup-size 8", "FAILED"))
    return finding


@pytest.mark.parametrize("optimised", [False, True])
@pytest.mark.parametrize(("members", "number"), STRUCTS.values(), ids=STRUCTS)
@pytest.mark.parametrize(
    ("body", "access"),
    [
        ("p[i] = q[i];", "write"),
        ("q[i] = p[i];", "read"),
        ("p[i].b = q[i].b;", "write"),
        ("P one = q[i]; one.NUMBER = 1; p[i] = one;", "write"),
    ],
)
def test_check_sees_a_whole_struct_or_member(on_lavapipe, members, number, body, access, optimised):
    on_lavapipe.write("s.comp", with_structs(members, body.replace("NUMBER", number)))
    if optimised:
        optimised_spirv_of(on_lavapipe, "s.comp")
    line = f"{'a.spv' if optimised else 's.comp'} --grid 1 q=zeros:64"
    on_lavapipe.job(f"check {line} p=zeros:64 --subgroup-size 8")
    finding = only_error(on_lavapipe, f"{line} p=zeros:63")
    assert finding["message"] == f"{access} past the end of `p`"
    assert (finding["element"]["index"], finding["threads"][0]["thread"]["x"]) == ("63", 63)
    assert optimised or finding["location"]["line"] == 7
    assert finding["count_is_minimum"]


@pytest.mark.parametrize(
    ("members", "body", "qualifier"),
    [
        ("mat3x2 b;", "p[i] = q[0];", "row_major"),
        ("mat2x4 b;", "p[i].b = mat2x4(1);", "row_major"),
        ("float a; uint b;", "modf(1.5, p[i].a);", "std430"),
    ],
)
def test_check_sees_rarer_writes(on_lavapipe, members, body, qualifier):
    on_lavapipe.write("s.comp", with_structs(members, body, qualifier))
    line = "s.comp --grid 1 q=zeros:64"
    on_lavapipe.job(f"check {line} p=zeros:64 --subgroup-size 8")
    finding = only_error(on_lavapipe, f"{line} p=zeros:63")
    assert (finding["message"], finding["element"]["index"]) == ("write past the end of `p`", "63")


def test_check_sees_a_whole_array_whose_length_is_a_constant(on_lavapipe):
    declarations = (
        "layout(constant_id = 0) const int N = 2; layout(binding = 0) buffer Y { float y[N + 1]; };"
        "float first(float a[N + 1]) { return a[0]; }"
    )
    on_lavapipe.write("s.comp", shader(declarations, "y[1] = first(y);", width=1))
    on_lavapipe.job("check s.comp --grid 1 y=ones:10 N=9")
    finding = only_error(on_lavapipe, "s.comp --grid 1 y=ones:10 N=10")
    assert (finding["message"], finding["element"]["index"]) == ("read past the end of `y`", "10")


def test_check_sees_a_struct_behind_a_reference(on_lavapipe):
    declarations = (
        f"{REFERENCES} struct P {{ vec4 a; vec4 b; }};"
        "layout(buffer_reference) buffer R { P at[]; }; layout(push_constant) uniform U { R p; };"
    )
    on_lavapipe.write("s.comp", shader(declarations, "p.at[i] = P(vec4(1), vec4(2));"))
    on_lavapipe.job("check s.comp --grid 1 p=out:64")
    finding = only_error(on_lavapipe, "s.comp --grid 1 p=out:63")
    assert (finding["message"], finding["element"]["index"]) == ("write past the end of `p`", "63")


@pytest.mark.parametrize("option", ["-g", "-gV", "-gVS"])
def test_check_places_an_access_by_any_kind_of_debug_information(on_lavapipe, option):
    declarations = "layout(binding = 0) buffer Y { float y[]; };"
    on_lavapipe.write("s.comp", shader(declarations, "y[i] = 1;" + "\n  y[0] = 1;" * 3))
    spirv_of(on_lavapipe, "s.comp", option)
    finding = only_error(on_lavapipe, "a.spv --grid 1 y=out:63")
    assert (finding["message"], finding["location"]["line"]) == ("write past the end of `y`", 7)
    assert option == "-gV" or finding["location"]["text"].strip() == "y[i] = 1;"


@pytest.mark.parametrize(
    ("element", "statement"),
    [
        ("float", "y[i] *= 2"),
        ("double", "y[i] += 1"),
        ("float16_t", "y[i] *= float16_t(2)"),
        ("vec4", "y[i].w += 1"),
        ("Mixed", "y[i].f += 1"),
        ("Wide", "y[i].d += 1"),
    ],
)
def test_a_plain_run_sees_arithmetic_in_place_past_the_end(shaders, element, statement):
    declarations = (
        "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
        "struct Mixed { uint n; float f; }; struct Wide { uint n; double d; };"
        f"layout(binding = 0) buffer Y {{ {element} y[]; }};"
    )
    shaders.write("s.comp", shader(declarations, f"{statement};"))
    finding = shaders.error("s.comp --grid 1 y=zeros:60", "out-of-bounds")
    assert (finding["element"]["index"], finding["count"]) == ("60", 4)


def test_arithmetic_on_an_output_that_nothing_wrote_is_found(shaders):
    shaders.write("s.comp", shader("layout(binding = 0) buffer Y { float y[]; };", "y[i] += 1;"))
    (finding,) = shaders.run("s.comp --grid 1 y=out:64")["findings"]
    assert (finding["severity"], finding["count"]) == ("WARNING", 64)


@pytest.mark.parametrize("index", [64, 80, 17_000, -17_000, 100_000_000])
def test_check_names_the_buffer_that_was_meant_however_far_off(on_lavapipe, index):
    on_lavapipe.write("s.comp", with_structs("float a;", f"p[int(q[0].a) + {index}] = q[0];"))
    element = only_error(on_lavapipe, "s.comp --grid 1 p=zeros:64 q=zeros:64")["element"]
    assert (element["argument"], element["index"]) == ("p", str(index))


def copying(body, width):
    declarations = (
        f"{REFERENCES} layout(buffer_reference) buffer F {{ float v[]; }};"
        "layout(push_constant) uniform P { F src; F dst; uint n; };"
    )
    return shader(declarations, body, width)


@pytest.mark.parametrize("width", [1, 3, 100])
def test_check_passes_references_in_subgroups_that_are_partly_empty(on_lavapipe, width):
    on_lavapipe.write("s.comp", copying("if (i < n) dst.v[i] = src.v[i] * 2;", width))
    line = "s.comp --threads 100 n=100 src=ones:100"
    job = on_lavapipe.job(f"check {line} dst=out:100 --expect dst=2")
    assert (job["findings"], checks(job)["validation"]) == ([], "COMPLETE")
    assert only_error(on_lavapipe, f"{line} dst=out:99")["location"]["line"] == 8


def test_check_has_no_error_for_references_that_the_layer_had_no_turns_for(on_lavapipe):
    body = "float s = 0; for (uint t = 0; t < n; ++t) s += src.v[t]; dst.v[i] = s;"
    on_lavapipe.write("s.comp", copying(body, 16))
    line = "s.comp --grid 1 n=50000 src=ones:50000 dst=out:16"
    on_lavapipe.run(f"{line} --expect dst=50000")
    job = on_lavapipe.job(f"check {line}", "SERVICE_ERROR")
    assert (errors(job), checks(job)["validation"]) == ([], "CUT_SHORT")
    assert "through a buffer reference" in job["findings"][0]["detail"]
