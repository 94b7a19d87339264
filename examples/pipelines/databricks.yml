bundle:
  name: spokewise

include:
  - resources/*.yml

variables:
  catalog:
    description: Where the pipelines publish
    default: spokewise_dev
  ride_topic:
    default: rides.staging

targets:
  dev:
    mode: development
  prod:
    default: true
    mode: production
    variables:
      catalog: spokewise
      ride_topic: rides.completed
