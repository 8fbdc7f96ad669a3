"""The tools' own tests, run again on a page that connects from a browser that we do not drive."""

from agents import test_act, test_look, test_misleading

# What a connected page cannot do. `test_connected` says what it does instead.
DRIVEN_ONLY = {
    "test_act_reports_its_effect",
    "test_download",
    "test_navigate",
    "test_polling_leaves_a_success_alone",
    "test_pop_up",
    "test_shadow_roots_and_frames_of_any_origin",
    "test_wrong_argument_is_refused_before_anything_runs",  # No tab takes part.
}

for module in (test_act, test_look, test_misleading):
    globals().update(
        {name: each for name, each in vars(module).items() if name.startswith("test_") and name not in DRIVEN_ONLY}
    )
