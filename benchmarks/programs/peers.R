# The R half of the peers: Rscript peers.R FOLDER METHOD
# consensus reads expression.bin (patients fastest) and prints each cluster as 0s and 1s.
# mob reads table.txt (time, event, then the programs) and prints its Bonferroni p-value, the
# program whose slope is least stable, and one side of that tree's first split.
suppressMessages({library(survival); library(partykit)})
setwd(commandArgs(TRUE)[1])
table <- read.table("table.txt")

if (commandArgs(TRUE)[2] == "consensus") {
  x <- t(matrix(readBin("expression.bin", "double", file.size("expression.bin") / 8), nrow(table)))
  variable <- x[order(-rowSums(x^2))[seq_len(min(2000, nrow(x)))], ]
  pdf(NULL)
  fit <- suppressMessages(ConsensusClusterPlus::ConsensusClusterPlus(
    as.dist(1 - cor(variable)), maxK = 6, reps = 20, pItem = 0.8, clusterAlg = "pam", seed = 1
  ))
  for (k in 2:6) for (j in 1:k) cat(as.integer(fit[[k]]$consensusClass == j), "\n")
  quit()
}

cox <- function(y, x, start = NULL, weights = NULL, offset = NULL, ..., estfun = FALSE, object = FALSE) {
  x <- x[, ncol(x), drop = FALSE]
  if (!estfun) {
    fit <- suppressWarnings(coxph.fit(x, y, NULL, NULL, NULL, coxph.control(), NULL, "efron", NULL, resid = FALSE))
    return(list(coefficients = coef(fit), objfun = -diff(fit$loglik)))
  }
  fit <- coxph(y ~ x, x = TRUE)
  list(coefficients = coef(fit), objfun = -diff(fit$loglik), estfun = cbind(resid(fit, "score")))
}
programs <- names(table)[-(1:2)]
tree <- function(program, others, alpha) {
  formula <- as.formula(paste("Surv(V1, V2) ~", program, "|", paste(others, collapse = "+")))
  control <- mob_control(alpha = alpha, bonferroni = FALSE, maxdepth = 2, minsize = max(20, nrow(table) %/% 20))
  mob(formula, table, fit = cox, control = control)
}
tests <- lapply(programs, function(p) tree(p, setdiff(programs, p), 1e-300)$node$info$test["p.value", ])
best <- which.min(vapply(tests, min, 0))
p <- min(tests[[best]]) * length(programs) * (length(programs) - 1)
side <- rep(0, nrow(table))
if (p < 1) {
  grown <- tree(programs[best], names(which.min(tests[[best]])), 0.5)
  side <- as.integer(predict(grown, table, type = "node") == 2)
}
cat(p, best - 1, side, "\n")
