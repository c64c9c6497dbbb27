# Times glmnet's leave-one-out fits on the arrays in a folder. Loading them is not timed.
suppressMessages({library(glmnet); library(jsonlite)})
doubles <- function(name) {
  path <- file.path(commandArgs(TRUE)[1], name)
  readBin(path, "double", file.size(path) / 8)
}
y <- doubles("y"); penalties <- doubles("penalties"); x <- matrix(doubles("x"), length(y))
invisible(glmnet(x[, 1:10], y, "binomial"))
seconds <- system.time(probability <- sapply(seq_along(y), function(i) {
  fit <- glmnet(x[-i, ], y[-i], "binomial", lambda = penalties)
  plogis(fit$a0[[length(penalties)]] + sum(x[i, ] * fit$beta[, length(penalties)]))
}))[["user.self"]]
cat(toJSON(list(seconds = seconds, probability = probability), auto_unbox = TRUE, digits = 8))
