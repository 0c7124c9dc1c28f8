"""The specialists' profiles that every repository has."""

from core.domain.config import Profile

# Each gets those of its tools that the run has.
SHIPPED_PROFILES = {
    "explore": Profile(
        tool_names=["get_file_content", "get_repository_tree", "search_code", "list_commits", "get_commit"],
        system_prompt="Find where things are and how they work. Name files and lines.",
    ),
    "review": Profile(
        tool_names=["list_pull_request_files", "get_file_content", "search_code", "get_blame"],
        system_prompt="Report faults that matter, each with its file, line and fix. Leave out praise and taste.",
    ),
    "verify": Profile(
        tool_names=["get_file_content", "search_code", "list_pull_request_files", "get_ci_failure_context"],
        system_prompt="Check each claim against the repository itself. Report exact evidence.",
    ),
}
