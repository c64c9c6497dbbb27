# The R half of the peers: Rscript peers.R FOLDER METHOD
# expression.bin has the features (patients fastest), and table.txt a column of outcomes and one of
# arms for each trial. Each trial prints its p-value, and then a number for each patient that
# orders them by benefit.
setwd(commandArgs(TRUE)[1])
table <- as.matrix(read.table("table.txt"))
x <- matrix(readBin("expression.bin", "double", file.size("expression.bin") / 8), nrow(table))
colnames(x) <- paste0("x", seq_len(ncol(x)))

forest <- function(y, arm) {
  risk <- grf::regression_forest(x, y, num.trees = 50, num.threads = 1, seed = 1)
  fit <- grf::causal_forest(x, y, arm, predict(risk)$predictions, 0.5, num.trees = 300,
                            ci.group.size = 1, num.threads = 1, seed = 1)
  c(grf::test_calibration(fit)[2, 4], predict(fit)$predictions)
}

# glm(y ~ arm, binomial) in closed form, since mob refits it at every cut.
logistic <- function(y, x, start = NULL, weights = NULL, offset = NULL, ..., estfun = FALSE, object = FALSE) {
  treated <- x[, 2] > 0
  rates <- (c(sum(y[!treated]), sum(y[treated])) + 1e-6) / (c(sum(!treated), sum(treated)) + 2e-6)
  chance <- rates[treated + 1]
  list(coefficients = c(mean = mean(qlogis(rates)), arm = diff(qlogis(rates))),
       objfun = -sum(dbinom(y, 1, chance, log = TRUE)), estfun = if (estfun) x * (y - chance))
}

tree <- function(y, arm) {
  data <- data.frame(y, arm = arm - 0.5, x)
  grow <- function(features, alpha) {
    control <- partykit::mob_control(alpha = alpha, bonferroni = FALSE, maxdepth = 2, parm = 2,
                                     minsize = max(20, nrow(x) %/% 20))
    formula <- as.formula(paste("y ~ arm |", paste(features, collapse = "+")))
    partykit::mob(formula, data, fit = logistic, control = control)
  }
  # A formula of hundreds of terms is slow to read, and the tests are one feature at a time.
  blocks <- split(colnames(x), ceiling(seq_len(ncol(x)) / 100))
  tests <- do.call(cbind, lapply(blocks, function(block) grow(block, 1e-300)$node$info$test))
  best <- which.max(tests["statistic", ])
  p <- tests["p.value", best] * ncol(x)
  c(p, if (p < 1) predict(grow(colnames(x)[best], 0.5), data, type = "node") else 0 * y)
}

method <- list(grf = forest, mob = tree)[[commandArgs(TRUE)[2]]]
for (trial in seq(1, ncol(table), 2)) cat(method(table[, trial], table[, trial + 1]), "\n")
