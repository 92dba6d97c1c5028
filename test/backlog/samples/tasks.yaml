tasks:
  - title: Add the table
    parallel_group: 1
  - title: Add the index
    completed: true
    parallel_group: 1
  - title: Fill the table
    description: From the old file.
    completed: false
    parallel_group: 2
