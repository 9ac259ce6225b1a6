import os

from tests.clients.agents import OPT_IN

collect_ignore = (
    [] if os.environ.get(OPT_IN) else ["test_real_agents.py", "test_translated_agents.py"]
)
