"""How the presets find heads and relations: a committee, an arbiter and a labeller."""
