resources:
  pipelines:
    refine:
      name: Spokewise bronze and silver
      catalog: ${var.catalog}
      schema: silver
      serverless: true
      configuration:
        ride_topic: ${var.ride_topic}
        landing: /Volumes/${var.catalog}/landing
      libraries:
        - glob: {include: ../src/bronze/**}
        - glob: {include: ../src/silver/**}
    marts:
      name: Spokewise gold
      catalog: ${var.catalog}
      schema: gold
      serverless: true
      libraries:
        - glob: {include: ../src/gold/**}
