"""The job that builds the prognostic model of any subtype of a finished search."""
