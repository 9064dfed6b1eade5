"""What the suite `everything` times. The series of a group share a cache of compiled code."""

from benchmarks.cases import agents, live, logs, planning, programs, studies

# The longest come first, so that both cores finish together.
GROUPS = {
    "MDP agents and problems": [
        agents.mdp_problems,
        agents.continuing_agents,
        agents.long_runs,
        agents.osp,
        agents.episodic_agents,
        agents.contextual_mdp_agents,
        studies.traces,
        studies.sweeps,
        studies.stepped_from_python,
    ],
    "Bandit agents, problems and studies": [
        agents.bandit_agents,
        agents.bandit_problems,
        studies.studies,
        studies.helpers,
        studies.fixed_jobs,
    ],
    "Planning": [planning.models, planning.all_pairs, logs.transitions, programs.learner],
    "Contexts and assortments": [
        agents.contextual_agents,
        agents.contextual_problems,
        programs.contextual_bandit,
        agents.assortment_agents,
        programs.assortment_bandit,
    ],
    "Bandits in a program, and live": [
        programs.bandit,
        live.experiment,
        live.shop,
        live.forecast,
        live.service,
    ],
    "Logs": [logs.decisions, logs.shapes, logs.counts],
}
