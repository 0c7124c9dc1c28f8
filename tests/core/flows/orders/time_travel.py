"""No test waits for an order's time to come."""

from core.store import orders

MINUTE = 60
HOUR = 3600
DAY = 24 * HOUR


def later(app, seconds):
    """Make every order that much older, and take the looks that have then come due."""
    app.settle()
    columns = ("created_at", "ends_at", "due_at", "looked_at", "paced_until", "unchanged_since")
    app.sql(f"UPDATE orders SET {', '.join(f'{name} = {name} - :seconds' for name in columns)}", seconds=seconds)
    app.database.write(orders.offer_due)
    app.services.wake_relay()
    app.settle()


def standing(app):
    """The states of the orders that still get looks."""
    return [row.state for row in app.rows("SELECT state FROM orders WHERE due_at IS NOT NULL")]
