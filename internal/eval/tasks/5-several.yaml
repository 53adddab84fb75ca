- name: several-rename
  prompt: Rename the function calc to total_price, in cart.py and in checkout.py.
  files:
    cart.py: |
      def calc(items):
          return sum(item.price for item in items)
    checkout.py: |
      import cart


      def pay(card, items):
          card.charge(cart.calc(items))
  want:
    cart.py: |
      def total_price(items):
          return sum(item.price for item in items)
    checkout.py: |
      import cart


      def pay(card, items):
          card.charge(cart.total_price(items))

- name: several-follow
  prompt: app.conf names the active profile, which is a file in the profiles folder. How many workers does that profile set? Give only the number.
  answer: ["384"]
  among: '\d{3,}'
  files:
    app.conf: |
      profile = profiles/green.conf
    profiles/blue.conf: |
      workers = 128
    profiles/green.conf: |
      workers = 384
    profiles/red.conf: |
      workers = 512

- name: several-move-ko
  prompt: notes.txt를 docs/notes.txt로 옮기고, old.log는 삭제해 줘.
  gone: [notes.txt, old.log]
  files:
    notes.txt: |
      배포는 목요일에 한다.
    old.log: |
      started
    docs/index.md: |
      # 문서
  want:
    docs/notes.txt: |
      배포는 목요일에 한다.

- name: several-version-ko
  prompt: package.json과 version.js에 있는 버전 1.8.2를 모두 1.9.0으로 바꿔 줘.
  files:
    package.json: |
      {
        "name": "widget",
        "version": "1.8.2"
      }
    version.js: |
      export const VERSION = "1.8.2";
  want:
    package.json: |
      {
        "name": "widget",
        "version": "1.9.0"
      }
    version.js: |
      export const VERSION = "1.9.0";
