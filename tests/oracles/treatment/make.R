# Writes oracle.json from simulated data. Run here: Rscript make.R
# Needs survival and jsonlite.
suppressMessages({library(survival); library(jsonlite)})
set.seed(2)

n <- 180
d <- data.frame(inside = rep(c(1, 0, 0), length.out = n), stratum = rep(0:1, each = n / 2),
                arm = rbinom(n, 1, 0.45), age = round(rnorm(n, 60, 9)), x = round(rnorm(n), 3))
eta <- with(d, arm * (0.4 * x - inside) + 0.5 * x + 0.03 * (age - 60) + 0.4 * stratum)
d$time <- ceiling(8 * rexp(n, exp(eta)))  # Whole numbers, so that many are tied.
d$event <- rbinom(n, 1, 0.75)
d$class <- rbinom(n, 1, plogis(eta))
d$response <- round(10 * (eta + rnorm(n)), 2)

fits <- list(
  survival = function(terms, d, ...) coxph(reformulate(c(terms, "strata(stratum)"), "Surv(time, event)"), d, x = TRUE, ...),
  binary = function(terms, d) glm(reformulate(c(terms, "factor(stratum)"), "class"), binomial, d, epsilon = 1e-12),
  continuous = function(terms, d) lm(reformulate(c(terms, "factor(stratum)"), "response"), d)
)
combined <- function(model, weights) {
  at <- names(weights)
  c(sum(coef(model)[at] * weights), sqrt(drop(weights %*% vcov(model)[at, at] %*% weights)))
}
# The score of the last column, over the larger of its two standard errors.
score_z <- function(shares, information) {
  last <- ncol(shares)
  contrast <- c(-solve(information[-last, -last], information[-last, last]), 1)
  own <- shares %*% contrast
  sum(own) / sqrt(max(contrast %*% information %*% contrast, sum(own^2)))
}

d$product <- d$arm * d$x
held <- c("arm", "x", "age")
results <- Map(function(kind, fit) {
  null <- fit(held, d)
  if (kind == "survival") {
    at_null <- fit(c(held, "product"), d, init = c(coef(null), 0), iter.max = 0)
    z <- score_z(resid(at_null, "score"), solve(vcov(at_null)))
  } else {
    design <- cbind(model.matrix(null), d$product)
    errors <- resid(null, "response")
    if (kind == "binary") z <- score_z(design * errors, crossprod(design * sqrt(null$weights)))
    else z <- score_z(design * errors / sigma(null)^2, crossprod(design) / sigma(null)^2)
  }
  full <- fit(c(held, "product"), d)
  list(
    overall = combined(fit(c("arm", "age"), d), c(arm = 1)),
    sides = lapply(0:1, function(side) combined(fit(c("arm", "age"), d[d$inside == side, ]), c(arm = 1))),
    ends = lapply(c(-1, 1), function(level) combined(full, c(arm = 1, product = level))),
    gap = combined(full, c(product = 2)),
    z = z
  )
}, names(fits), fits)
write_json(c(list(data = d[1:9]), results), "oracle.json", digits = 10, dataframe = "columns", auto_unbox = TRUE)
