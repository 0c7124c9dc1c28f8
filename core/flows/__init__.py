"""What happens on a delivery, a mention, a click, an event, a schedule, and in the terminal."""
