# Simulates a cohort and writes oracle.json, with what glmnet, survival and stats make of it.
# Run it in this folder: Rscript make.R
suppressMessages({library(glmnet); library(survival); library(jsonlite)})
set.seed(1)
n <- 40; p <- 120
x <- round((matrix(rnorm(n * p), n) + 0.6 * rnorm(n)) * rep(runif(p, 0.5, 2), each = n) + 8, 2)
signal <- drop(scale(x[, 1:4]) %*% c(1, -1, 0.8, -0.6))
age <- round(rnorm(n, 60, 8)); batch <- rep(0:1, n / 2)
class <- as.numeric(signal + (age - 60) / 10 + rlogis(n) > 0)
response <- round(3 * signal + rnorm(n) + 20, 2)
time <- floor(pmin(rexp(n, exp(signal) / 8), 25))  # Many ties, and times of zero.
event <- as.numeric(time < 25 & runif(n) < 0.8)

# glmnet refuses a time of zero; a Cox model sees only the order.
outcomes <- list(binary = class, survival = Surv(time + 1, event), continuous = response)
families <- c(binary = "binomial", survival = "cox", continuous = "gaussian")
lasso <- lapply(setNames(nm = names(outcomes)), function(kind) {
  y <- outcomes[[kind]]
  fit <- function(x, y, ...) glmnet(x, y, families[[kind]], thresh = 1e-14, maxit = 1e7, ...)
  entry <- glmnet(x, y, families[[kind]])$lambda[1]
  penalties <- entry * c(0.8, 0.5, 0.3, 0.15)
  left_out <- sapply(seq_len(n), function(i) {
    others <- fit(x[-i, ], y[-i], lambda = penalties[1:3])
    patient <- if (kind == "survival") x[i, ] - colMeans(x[-i, ]) else x[i, ]
    predict(others, t(patient))[, 3]
  })
  # glmnet rescales penalty factors to sum to the number of columns.
  adjusted <- fit(cbind(age, batch, x), y, lambda = penalties[1:2] * p / (p + 2),
                  penalty.factor = c(0, 0, rep(1, p)))
  list(entry = entry, penalties = penalties, left_out = unname(left_out),
       coefficients = unname(t(as.matrix(fit(x, y, lambda = penalties)$beta))),
       adjusted = unname(adjusted$beta[-(1:2), 2]))
})

y <- Surv(time, event)
risk <- round(signal + rnorm(n)); poor <- risk > 0
curve <- survfit(y[poor] ~ 1)
cox <- coxph(y ~ age + signal + strata(batch))
ratio <- function(model) unname(summary(model)$conf.int[1, c(1, 3, 4)])
stage <- sample(0:2, n, replace = TRUE)

write_json(list(
  versions = list(glmnet = format(packageVersion("glmnet")),
                  survival = format(packageVersion("survival"))),
  x = t(x), age = age, batch = batch, class = class, response = response, time = time,
  event = event, signal = signal, risk = risk, stage = stage, lasso = lasso,
  curve = list(time = curve$time, survival = curve$surv, low = curve$lower, high = curve$upper,
               censored = curve$n.censor, at_risk = curve$n.risk,
               median = unname(quantile(curve, 0.5)$quantile)),
  log_rank = c(survdiff(y ~ poor)$chisq, survdiff(y ~ poor + strata(batch))$chisq),
  hazard_ratio = rbind(ratio(coxph(y ~ poor)), ratio(coxph(y ~ poor + age + strata(batch)))),
  cox = list(coefficients = unname(coef(cox)), covariance = unname(vcov(cox)),
             residuals = unname(resid(cox)), bare_residuals = unname(resid(coxph(y ~ 1)))),
  concordance = list(
    survival = concordance(y ~ risk, reverse = TRUE)$concordance,
    stratified = concordance(y ~ risk + strata(batch), reverse = TRUE)$concordance,
    binary = concordance(class ~ risk)$concordance,
    continuous = concordance(response ~ risk)$concordance),
  fisher = fisher.test(poor, class)$p.value,
  chi_square = suppressWarnings(chisq.test(poor, stage)$p.value),
  rank_sum = wilcox.test(age[poor], age[!poor], exact = FALSE)$p.value,
  overlap = phyper(c(0, 3, 30) - 1, c(10, 50, 200), 5000 - c(10, 50, 200), 60, lower.tail = FALSE),
  benjamini_hochberg = p.adjust(c(0.01, 0.04, 0.03, 0.5, 0.03), "BH")
), "oracle.json", digits = I(12), auto_unbox = TRUE, na = "null")
