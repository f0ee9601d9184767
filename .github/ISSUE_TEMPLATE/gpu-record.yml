name: GPU record
description: Tell us how Paddle ran on your card, whether it passed or failed. 告诉我们飞桨在您的显卡上的运行结果。
title: "GPU record: "
labels: [gpu-record]
body:
  - type: textarea
    id: record
    attributes:
      label: The record
      description: >
        Copy it from the last page of the window, under "Help others with the same card", or from the output of
        `paddle-wizard test --env FOLDER`. It holds no name or path.
      render: text
    validations:
      required: true
  - type: dropdown
    id: source
    attributes:
      label: Where did Paddle come from?
      options:
        - The wizard installed it, from its usual sources
        - The wizard installed it, from a mirror, an index or a bundle that I chose
        - I installed or compiled it myself
    validations:
      required: true
  - type: textarea
    id: more
    attributes:
      label: Anything else
      description: For example, whether your own model then ran.
