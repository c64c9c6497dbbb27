# Held-out scores of glmnet's lasso and ridge: Rscript held_out.R CACHE REPEAT COHORT...
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE)
round <- as.integer(arguments[2])
for (name in arguments[-(1:2)]) {
  stem <- file.path(arguments[1], name)
  out <- paste0(stem, ".glmnet", round)
  if (file.exists(out)) next
  table <- read.table(paste0(stem, ".tsv"))
  cells <- file.size(paste0(stem, ".f32")) / 4
  x <- matrix(readBin(paste0(stem, ".f32"), "double", cells, size = 4), nrow(table))
  # glmnet refuses a time of 0, and only the order matters.
  y <- cbind(time = rank(table[[2]]), status = table[[1]])
  folds <- table[[3 + round]]
  scores <- matrix(0, nrow(x), 2)
  start <- proc.time()[[1]]
  for (fold in unique(folds)) for (model in 1:2) {
    set.seed(fold)
    training <- folds != fold
    lasso <- model == 1
    fit <- cv.glmnet(x[training, ], y[training, ], family = "cox", alpha = as.numeric(lasso),
                     nfolds = 5, nlambda = 20, lambda.min.ratio = if (lasso) 0.1 else 0.001)
    # The first penalty admits no gene, and so could not rank patients.
    penalty <- fit$lambda[-1][which.min(fit$cvm[-1])]
    scores[!training, model] <- predict(fit, x[!training, ], s = penalty)
  }
  write.table(scores, out, row.names = FALSE, col.names = FALSE)
  message(name, ": ", round(proc.time()[[1]] - start), " CPU seconds")
}
