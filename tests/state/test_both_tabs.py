"""The tools' own tests, run again on a page that connects from a browser that we do not drive."""

from agents import test_act, test_evidence, test_look, test_misleading, test_secrets

# What a connected page cannot do. `test_connected` says what it does instead.
DRIVEN_ONLY = {
    "test_act_reports_its_effect",
    "test_download",
    "test_navigate",
    "test_page_that_is_opened_is_not_under_the_pointer",
    "test_planted_secrets_appear_in_no_reply",  # It reads the document's own body.
    "test_polling_leaves_a_success_alone",
    "test_pop_up",
    "test_shadow_roots_and_frames_of_any_origin",
}
# These are about the verdicts' own logic, and in a connected tab each would sit out several timeouts.
ALIKE_IN_ANY_TAB = {
    "test_later_steps_do_not_run_after_a_failed_one",
    "test_numbers_on_the_page",
    "test_overlapping_calls_take_turns",
    "test_text_that_nobody_sees",
    "test_toast_counts_beside_other_clauses_which_must_still_hold",
    "test_toast_that_has_gone_counts_but_a_rollback_does_not",
    "test_typed_text_is_not_shown_text",
    "test_wrong_argument_is_refused_before_anything_runs",
}

for module in (test_act, test_evidence, test_look, test_misleading, test_secrets):
    globals().update(
        {
            name: each
            for name, each in vars(module).items()
            if name.startswith("test_") and name not in DRIVEN_ONLY | ALIKE_IN_ANY_TAB
        }
    )
