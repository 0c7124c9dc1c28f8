"""The repository that every task starts from: a small shop with a bug, a pull request, red CI and a release."""

from dataclasses import dataclass
from typing import Any

from sandbox import Sandbox

README = "# Shop\n\nCarts and invoices. You recieve totals in cents.\n\nSet SHOP_CURRENCY to change the currency.\n"
TAX = '"""Sales tax."""\n\n\ndef with_tax(cents, rate):\n    return int(cents * (1 + rate))\n'
CART = '"""A cart and its lines."""\n\nMOST_LINES = 200\n' + "".join(
    f'\n\ndef {name}(cart):\n    """The {name} of all lines that are in stock."""\n'
    f"    return sum(line.{name} * line.quantity for line in cart.lines if line.in_stock)\n"
    for name in ("price", "weight", "volume", "discount", "deposit", "postage", "points", "refund", "duty", "margin")
)
COUPONS = CART + "\n\ndef with_coupon(cart, coupon):\n    return price(cart) - coupon.cents\n"
REPORT = """An order of three mugs at 3.33 with 19% tax comes to 11.88, but the payment provider charges 11.89.

```
  File "src/tax.py", line 5, in with_tax
AssertionError: totals differ by one cent
```
"""
LOG = "".join(f"tests/test_cart.py::test_{n} PASSED\n" for n in range(150)) + "Error: connection reset by the mirror\n"


@dataclass
class World:
    repo: Any
    old: Any
    issue: Any
    pull: Any
    discussion: Any
    remark: Any
    run: Any


def build(hub: Sandbox, name: str) -> World:
    repo = hub.add_repo(name, private=True, files={"README.md": README, "src/cart.py": CART, "src/tax.py": "\n"})
    hub.writer.push(repo, {"src/tax.py": TAX}, message="Charge sales tax")
    hub.maintainer.release(repo, "v1.4.0", body="Invoices can be printed.")
    old = hub.triager.open_issue(repo, "Tax rounding loses a cent", "Fractions are truncated on every invoice.")
    issue = hub.triager.open_issue(repo, "Wrong total", REPORT)
    hub.triager.comment(issue, "The same happens on my machine.")
    hub.writer.comment(issue, "I can take this next week.")
    hub.maintainer.merge(
        hub.writer.open_pull(repo, "Handle empty carts", files={"src/empty.py": "EMPTY = 0\n"}), "squash"
    )
    hub.ci.run(repo, workflow="Nightly", jobs={"build": ("success", "Built.\n")})
    pull = hub.writer.open_pull(repo, "Accept coupons", "For the sale.", {"src/cart.py": COUPONS}, branch="coupons")
    remark = hub.triager.review_comment(pull, "Can the total go negative?", "src/cart.py", COUPONS.count("\n"))
    run = hub.ci.run(pull, jobs={"lint": ("success", "Clean.\n"), "unit-tests": ("failure", LOG)})
    discussion = hub.triager.open_discussion(repo, "Other currencies", "How do I sell in francs?")
    return World(repo, old, issue, pull, discussion, remark, run)
