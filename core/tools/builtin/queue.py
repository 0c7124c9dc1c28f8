"""Taking a pull request out of its merge queue."""

from core.tools.already import unchanged
from core.tools.arguments import Id
from core.tools.builtin.pulls import seen_pull
from core.tools.context import Context
from core.tools.declare import Outcome, Plan, Step, Write
from core.tools.pending_merges import place_in_queue

_DEQUEUE = "mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }"


class DequeuePullRequest(Write):
    """Take a pull request out of the merge queue."""

    permissions = ("contents", "pull_requests")
    risk = 1
    repeatable = True
    number: Id | None = None

    def plan(self, context: Context) -> Plan:
        pull = seen_pull(context, self.number)
        return self.having(number=pull["number"]).planned_for(pull["node_id"])

    def planned_for(self, node_id: str) -> Plan:
        return self.planned(f"Take #{self.number} out of the merge queue", target=self.number, pins={"id": node_id})

    def execute(self, context: Context, step: Step) -> Outcome:
        place = place_in_queue(context, context.number(self.number))
        if place["merged"]:
            return unchanged(f"The merge queue had already merged #{self.number}.")
        if not place["isInMergeQueue"]:
            return unchanged(f"#{self.number} is not in the merge queue.")
        context.api.graphql(_DEQUEUE, id=step.pins["id"])
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        place = place_in_queue(context, context.number(self.number))
        return None if place["isInMergeQueue"] or place["merged"] else Outcome()
