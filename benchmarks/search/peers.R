# The R half of the peers: Rscript peers.R FOLDER METHOD
# Reads expression.bin (patients fastest), outcome.txt (the outcome, then a shuffle of it) and for
# UnPaSt groups.txt (0/1 rows). Prints, for each outcome, the best group's p and its members;
# then every group.
suppressMessages(library(limma))
setwd(commandArgs(TRUE)[1])
outcomes <- as.matrix(read.table("outcome.txt"))
n <- ncol(outcomes)
x <- t(matrix(readBin("expression.bin", "double", file.size("expression.bin") / 8), n))

if (commandArgs(TRUE)[2] == "consensus") {
  variable <- x[order(-rowSums(x^2))[seq_len(min(2000, nrow(x)))], ]
  pdf(NULL)
  fit <- suppressMessages(ConsensusClusterPlus::ConsensusClusterPlus(
    as.dist(1 - cor(variable)), maxK = 6, reps = 50, pItem = 0.8, clusterAlg = "pam", seed = 1
  ))
  groups <- do.call(rbind, lapply(2:6, function(k) outer(1:k, fit[[k]]$consensusClass, "==")))
} else {
  groups <- matrix(scan("groups.txt", quiet = TRUE) == 1, ncol = n, byrow = TRUE)
}
groups <- unique(groups[rowSums(groups) >= min(20, n %/% 4), , drop = FALSE])

for (row in 1:2) {
  y <- outcomes[row, ]
  testable <- groups[groups %*% y >= 5 & groups %*% (1 - y) >= 5, , drop = FALSE]
  # Each group's best Benjamini-Hochberg value, then Bonferroni over the groups.
  p <- vapply(seq_len(nrow(testable)), function(i) {
    inside <- testable[i, ]
    min(p.adjust(eBayes(lmFit(x[, inside], cbind(1, y[inside])))$p.value[, 2], "BH"))
  }, 0) * nrow(testable)
  best <- if (length(p)) testable[which.min(p), ] else rep(FALSE, n)
  cat(min(p, 1), as.integer(best), "\n")
}
for (i in seq_len(nrow(groups))) cat(as.integer(groups[i, ]), "\n")
