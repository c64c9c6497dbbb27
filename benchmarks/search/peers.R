# The R half of the peers, for one cell in the folder given as the argument.
# Reads expression.bin (patients fastest), outcome.txt (the outcome, then a shuffle of it) and
# unpast.txt (groups as 0/1 rows). Prints, for each method and outcome, the best group's p and members.
suppressMessages({library(ConsensusClusterPlus); library(limma)})
setwd(commandArgs(TRUE)[1])
outcomes <- as.matrix(read.table("outcome.txt"))
n <- ncol(outcomes)
x <- t(matrix(readBin("expression.bin", "double", file.size("expression.bin") / 8), n))

variable <- x[order(-rowSums(x^2))[seq_len(min(2000, nrow(x)))], ]
pdf(NULL)
fit <- suppressMessages(ConsensusClusterPlus(
  as.dist(1 - cor(variable)), maxK = 6, reps = 50, pItem = 0.8, clusterAlg = "pam", seed = 1
))
consensus <- do.call(rbind, lapply(2:6, function(k) outer(1:k, fit[[k]]$consensusClass, "==")))
unpast <- matrix(scan("unpast.txt", quiet = TRUE) == 1, ncol = n, byrow = TRUE)

for (method in c("consensus", "unpast")) {
  groups <- unique(get(method))
  for (row in 1:2) {
    y <- outcomes[row, ]
    testable <- groups[groups %*% y >= 5 & groups %*% (1 - y) >= 5, , drop = FALSE]
    # Each group's best Benjamini-Hochberg value, then Bonferroni over the groups.
    p <- vapply(seq_len(nrow(testable)), function(i) {
      inside <- testable[i, ]
      min(p.adjust(eBayes(lmFit(x[, inside], cbind(1, y[inside])))$p.value[, 2], "BH"))
    }, 0) * nrow(testable)
    best <- if (length(p)) testable[which.min(p), ] else rep(FALSE, n)
    cat(method, row, min(p, 1), as.integer(best), "\n")
  }
}
