"""For each seeded fault, the calls that an agent would make. The last one gives the verdict."""

from typing import Any

type Json = dict[str, Any]
type Call = tuple[str, Json]
PATIENCE_MS = 8000


def text(contains: str, **more: object) -> Json:
    return {"kind": "text", "contains": contains, **more}


def element(**fields: object) -> Json:
    return {"kind": "element", **fields}


def net(method: str, url: str, **more: object) -> Json:
    return {"kind": "net", "method": method, "urlContains": url, **more}


def all_of(*predicates: Json) -> Json:
    return {"kind": "allOf", "predicates": predicates}


def do(action: str, target: Json | str | None, expect: Json | None = None, /, **args: object) -> Json:
    """A text as the target is a control's name."""
    place = {"name": target} if isinstance(target, str) else target
    return {"action": action, "target": place, "args": args, "expect": expect}


def link(name: str, **more: object) -> Json:
    return {"role": "link", "name": name, **more}


def button(name: str, **more: object) -> Json:
    return {"role": "button", "name": name, **more}


def steps(*each: Json) -> list[Call]:
    return [("reticle_act", {"steps": each, "timeout_ms": PATIENCE_MS})]


def add(title: str, expect: Json | None = None) -> list[Json]:
    return [do("fill", NEW_TODO, value=title), do("press", NEW_TODO, expect, text="Enter")]


def tick(expect: Json | None = None) -> Json:
    return do("check", {"role": "checkbox", "scope": "#todo-list li:first-child"}, expect)


def clear_completed(expect: Json) -> Json:
    return do("click", {"role": "button", "text": "Clear completed"}, expect)


NEW_TODO = {"placeholder": "What needs to be done?"}
MILK, EDITOR = {"text": "Milk"}, {"role": "textbox", "scope": "#todo-list"}
DESTROY = {"scope": "#todo-list li:first-child .destroy", "self": True}
TOGGLE_ALL = {"scope": "#toggle-all", "self": True}
CLEAN = {"kind": "console", "absent": True}
BOOKS = do("click", link("Books", scope="#content-main"))
ORDER = [do("click", "post /api /orders"), do("click", "Try it out")]
STUDY = "main .MuiCard-root:first-of-type"
BOOK = do("click", link("Book", scope="li:nth-child(2)"))
MORE = do("click", "More for Green tea")
NEW_INVOICE = [
    do("click", link("New invoice")),
    do("select", {"label": "Customer"}, value="Alder Bakery"),
    do("fill", "Work done", value="Signs"),
    do("fill", "Due date", value="2031-01-01"),
]

# fmt: off
CLAIMS: dict[str, dict[str, list[Call]]] = {
    "todomvc-vanilla": {
        "zero-is-singular": steps(*add("Milk"), tick(text("0 items left"))),
        "completed-filter-inverted": steps(*add("Milk"), do("click", link("Completed"), text("Milk", absent=True))),
        "field-not-cleared": steps(*add("Milk", all_of(text("Milk"), element(**NEW_TODO, value="")))),
        "delete-leaves-count": steps(
            *add("Milk"), *add("Tea"), do("hover", MILK), do("click", DESTROY, text("1 item left"))
        ),
        "empty-edit-kept": steps(
            *add("Milk"), *add("Tea"), do("dblclick", MILK), do("clear", EDITOR),
            do("press", EDITOR, text("1 item left"), text="Enter"),
        ),
        "clear-count-wrong": steps(*add("Milk"), *add("Tea"), tick(text("Clear completed (1)"))),
    },
    "todomvc-react": {
        "wrong-plural": steps(*add("Milk", text("1 item left"))),
        "active-filter-shows-all": steps(*add("Milk"), tick(), do("click", link("Active"), text("Milk", absent=True))),
        "clear-completed-unbound": steps(*add("Milk"), tick(), clear_completed(text("Milk", absent=True))),
        "double-click-unbound": steps(*add("Milk"), do("dblclick", MILK, element(**EDITOR, state="focused"))),
        "toggle-all-one-way": steps(
            *add("Milk"), do("click", TOGGLE_ALL), do("click", TOGGLE_ALL, text("1 item left"))
        ),
    },
    "todomvc-backbone": {
        "count-includes-completed": steps(*add("Milk"), tick(text("0 items left"))),
        "delete-hidden": steps(*add("Milk"), do("hover", MILK, element(query=DESTROY, state="visible"))),
        "escape-ignored": steps(
            *add("Milk"), do("dblclick", MILK), do("press", None, element(**EDITOR, absent=True), text="Escape")
        ),
        "blank-todo-accepted": [*steps(*add(" ")), ("reticle_assert", {"predicate": text("left", absent=True)})],
        "clear-throws": steps(*add("Milk"), tick(), clear_completed(all_of(text("Milk", absent=True), CLEAN))),
    },
    "swagger-ui": {
        "parameter-required": steps(
            do("click", "get /api /plants", all_of(text("light"), text("*", absent=True, scope=".parameter__name")))
        ),
        "post-cannot-be-tried": steps(do("click", "post /api /orders", element(**button("Try it out")))),
        "order-total-wrong": steps(
            *ORDER, do("click", "Execute", net("POST", "/api/orders", bodyMatches={"total": 21}))
        ),
        "post-sent-as-put": steps(*ORDER, do("click", "Execute", net("POST", "/api/orders", status=201))),
        "light-filter-ignored": steps(
            do("click", "get /api /plants"), do("click", "Try it out"),
            do("select", {"role": "combobox", "scope": ".parameters"}, value="sun"),
            do("click", "Execute", all_of(text("Lavender"), text("Fern", absent=True))),
        ),
        "error-on-load": [("reticle_assert", {"predicate": all_of(text("List plants"), CLEAN)})],
    },
    "django-admin": {
        "list-count-per-page": steps(BOOKS | {"expect": text("7 books", scope=".paginator")}),
        "selection-counter-inverted": steps(BOOKS | {"expect": text("0 of 5 selected")}),
        "search-posts": steps(
            BOOKS, do("fill", {"label": "Search"}, value="Emma"), do("click", button("Search"), text("1 result"))
        ),
        "negative-copies-accepted": steps(
            BOOKS, do("click", link("Emma")), do("fill", {"label": "Copies"}, value="-1"),
            do("click", button("Save"), text("greater than or equal to 0")),
        ),
        "delete-link-hidden": steps(
            BOOKS, do("click", link("Emma"), element(**link("Delete"), state="visible"))
        ),
        "login-error-swallowed": steps(
            do("fill", {"label": "Username"}, value="nobody"), do("fill", {"label": "Password"}, value="not-this-one"),
            do("click", button("Log in"), text("Please enter the correct username")),
        ),
    },
    "optuna-dashboard": {
        "search-skips-prefix": steps(
            do("fill", "Search study", all_of(text("price-forecast"), text("empty-draft", absent=True)), value="price")
        ),
        "create-enabled-without-name": steps(
            do("click", button("Create"), element(**button("Create", scope="[role=dialog]"), state="disabled"))
        ),
        "rename-wrong-payload": steps(
            do("click", button("rename study", scope=STUDY)),
            do("fill", {"role": "textbox", "scope": "[role=dialog]"}, value="second-draft"),
            do("click", button("Rename"), text("second-draft")),
        ),
        "delete-error-swallowed": steps(
            do("click", button("delete study", scope=STUDY), confirmDangerous=True),
            # The good build's page reports a failure too, so the claim is about the request.
            do("click", button("Yes"), net("DELETE", "/api/studies/2")),
        ),
        "best-trial-is-last": steps(
            do("click", {"role": "link", "text": "image-classifier"}, text("Best Trial (number=3)"))
        ),
    },
    "next": {
        "paid-filter-shows-sent": steps(
            do("click", link("Paid"), all_of(text("Menu redesign"), text("Booking page", absent=True)))
        ),
        "negative-hours-accepted": steps(
            *NEW_INVOICE, do("fill", "Hours", value="-1"),
            do("click", "Save invoice", text("Hours must be more than zero")),
        ),
        "new-invoice-already-sent": steps(*NEW_INVOICE, do("click", "Save invoice", text("Mark as sent"))),
        "delete-keeps-draft": steps(
            do("click", link("INV-104")), do("click", "Delete", confirmDangerous=True),
            do("click", "Delete draft", text("3 invoices")),
        ),
    },
    "react": {
        "category-filter-inverted": steps(
            do("click", {"role": "combobox", "name": "Show category"}),
            do("click", {"role": "option", "name": "Tea"}, all_of(text("Green tea"), text("beans", absent=True))),
        ),
        "restock-overwrites": steps(MORE, do("click", {"text": "Receive a case"}, text("14 in stock"))),
        "price-not-validated": steps(
            do("click", "Add product"), do("click", "Save", text("Price must be above zero", ignoreCase=True))
        ),
        "delete-toast-unnamed": steps(
            MORE, do("click", "Delete", confirmDangerous=True),
            do("click", button("Delete product"), text("Deleted Green tea")),
        ),
    },
    "vue": {
        "search-never-runs": steps(do("type", "Search workshops", text("carving", absent=True), text="wheel")),
        "saved-not-stored": [(
            "reticle_act_and_wait",
            {
                "action": "click", "target": button("Save for later", scope="li:first-child"), "durable": True,
                "until": element(**button("Save for later", scope="li:first-child"), state="pressed"),
            },
        )],
        "kit-left-out-of-total": steps(BOOK, do("check", {"label": "Take-home kit"}, text("Total £43.00"))),
        "rules-not-required": steps(
            BOOK, do("click", "Continue"), do("fill", "Full name", value="Ada"),
            do("fill", "Email", value="ada@example.test"), do("click", "Continue"),
            do("click", "Confirm booking", text("Accept the studio rules to book")),
        ),
    },
}
# fmt: on
