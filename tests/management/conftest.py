import os

from tests.clients.agents import OPT_IN

collect_ignore = [] if os.environ.get(OPT_IN) else ["test_attempt_with_real_agents.py"]
