"""From a subtype to a risk: penalised models, their accuracy, and survival curves."""
