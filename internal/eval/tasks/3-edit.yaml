- name: edit-value
  prompt: In config.toml, change max_connections to 50.
  files:
    config.toml: |
      name = "orders"
      max_connections = 10
      max_retries = 10
  want:
    config.toml: |
      name = "orders"
      max_connections = 50
      max_retries = 10

- name: edit-typo
  prompt: Fix the typo "recieve" in README.md.
  files:
    README.md: |
      # Notifier

      Subscribers recieve one message a day.
      Run `notifier --help` for the options.
  want:
    README.md: |
      # Notifier

      Subscribers receive one message a day.
      Run `notifier --help` for the options.

- name: edit-create
  prompt: Create a file named VERSION that holds just the text 2.4.0
  files:
    README.md: |
      # Notifier
  want:
    VERSION: |
      2.4.0

- name: edit-value-ko
  prompt: settings.json에서 theme 값을 "dark"로 바꿔 줘.
  files:
    settings.json: |
      {
        "theme": "light",
        "language": "ko",
        "font_size": 14
      }
  want:
    settings.json: |
      {
        "theme": "dark",
        "language": "ko",
        "font_size": 14
      }
