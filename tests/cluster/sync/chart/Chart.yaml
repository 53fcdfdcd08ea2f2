apiVersion: v2
name: gateway
description: A chart for tests, with the shapes that public ones have
version: 1.0.0
