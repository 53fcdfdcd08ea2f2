"""Flux's `healthCheckExprs` as checks. It follows runtime/cel/status_{reader,evaluator}.go of fluxcd/pkg."""
