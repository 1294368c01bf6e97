apiVersion: v2
name: upthread
description: A comment ranking service, with a Deployment for each role
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
