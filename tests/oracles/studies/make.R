# Writes oracle.json from simulated data. Run here: Rscript make.R
# Needs survival, metafor and jsonlite.
suppressMessages({library(survival); library(metafor); library(jsonlite)})
set.seed(1)

study <- rep(0:3, c(90, 70, 110, 60))
n <- length(study)
inside <- rbinom(n, 1, 0.55)
age <- round(rnorm(n, 60, 9))
x <- round(rnorm(n), 3)
eta <- c(1.4, 0, 0.9, -0.4)[study + 1] * x * inside + 0.03 * (age - 60) + 0.3 * (study - 1.5)
time <- ceiling(12 * rexp(n, exp(eta)))  # Whole numbers, so that many are tied.
event <- rbinom(n, 1, 0.75)
class <- rbinom(n, 1, plogis(eta))
response <- round(eta + rnorm(n), 2)
d <- data.frame(study, inside, age, x, time, event, class, response)

fits <- list(
  survival = function(d) coxph(Surv(time, event) ~ x + age, d),
  binary = function(d) glm(class ~ x + age, binomial, d, epsilon = 1e-12),
  continuous = function(d) lm(response ~ x + age, d)
)
expected <- lapply(fits, function(fit) {
  each <- function(take) sapply(0:1, function(side) sapply(0:3, function(one) {
    take(fit(d[d$study == one & d$inside == side, ]))
  }))
  b <- each(function(model) coef(model)[["x"]])
  v <- each(function(model) vcov(model)["x", "x"])
  common <- rma(b[, 2] - b[, 1], rowSums(v), method = "EE")
  random <- rma(b[, 2] - b[, 1], rowSums(v), method = "DL")
  list(
    estimates = b, errors = sqrt(v), without = leave1out(common)$estimate,
    pooled = list(
      estimate = common$beta[1], error = common$se, weights = unname(weights(common)) / 100,
      q = common$QE, p_heterogeneity = common$QEp, i_squared = random$I2 / 100,
      tau_squared = random$tau2, random_estimate = random$beta[1], random_error = random$se
    )
  )
})
write_json(list(data = d, expected = expected), "oracle.json", digits = 10, dataframe = "columns", auto_unbox = TRUE)
