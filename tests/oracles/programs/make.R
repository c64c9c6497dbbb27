# Writes oracle.json from simulated data. Run here: Rscript make.R
# Needs survival and jsonlite.
suppressMessages({library(survival); library(jsonlite)})
set.seed(1)

n <- 160
inside <- rep(c(1, 0, 0), length.out = n)
stratum <- rep(0:1, each = n / 2)
age <- round(rnorm(n, 60, 9))
x <- round(rnorm(n) + inside / 2 + (age - 60) / 30, 3)
eta <- 0.8 * x * inside + 0.03 * (age - 60) + 0.4 * stratum
time <- ceiling(8 * rexp(n, exp(eta)))  # Whole numbers, so that many are tied.
event <- rbinom(n, 1, 0.75)
class <- rbinom(n, 1, plogis(eta - 0.5))
response <- round(10 * (eta + rnorm(n) * (1 + inside)), 2)
d <- data.frame(inside, stratum, age, x, time, event, class, response)

fits <- list(
  survival = function(d) coxph(Surv(time, event) ~ x + age + strata(stratum), d),
  binary = function(d) glm(class ~ x + age + factor(stratum), binomial, d, epsilon = 1e-12),
  continuous = function(d) lm(response ~ x + age + factor(stratum), d)
)
sides <- lapply(fits, function(fit) lapply(0:1, function(side) {
  model <- fit(d[inside == side, ])
  c(coef(model)[["x"]], sqrt(vcov(model)["x", "x"]))
}))

# The score of the product term at the fit without it, over each of its two standard errors.
efficient <- function(shares, information) {
  contrast <- c(-solve(information[-ncol(shares), -ncol(shares)], information[-ncol(shares), ncol(shares)]), 1)
  own <- shares %*% contrast
  sum(own) / sqrt(c(model = drop(contrast %*% information %*% contrast), sandwich = sum(own^2)))
}
d$age1 <- age * inside
d$age0 <- age * (1 - inside)
d$product <- x * inside
d$cell <- factor(2 * stratum + inside)
null <- coxph(Surv(time, event) ~ x + age1 + age0 + strata(cell), d)
at_null <- coxph(Surv(time, event) ~ x + age1 + age0 + product + strata(cell), d,
                 init = c(coef(null), 0), iter.max = 0)
design <- model.matrix(~ cell + x + age1 + age0 + product, d)
chance <- fitted(glm(class ~ cell + x + age1 + age0, binomial, d, epsilon = 1e-12))
errors <- resid(lm(response ~ cell + x + age1 + age0, d))
variance <- sum(errors^2) / (n - 7)
scores <- list(
  survival = efficient(resid(at_null, "score"), solve(vcov(at_null))),
  binary = efficient(design * (class - chance), crossprod(design * sqrt(chance * (1 - chance)))),
  continuous = efficient(design * errors / variance, crossprod(design) / variance)
)
write_json(list(data = d[1:8], sides = sides, scores = scores), "oracle.json", digits = 10, dataframe = "columns")
