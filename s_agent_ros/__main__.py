"""`python -m s_agent_ros` is `s-agent`."""

from s_agent_ros.cli.main import main

main()
