"""The prognostic model of a group of patients, which searches, prognoses and validations share."""
