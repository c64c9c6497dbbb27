"""Ways to propose candidate subtypes. None sees an outcome: the tests are valid only for that."""
