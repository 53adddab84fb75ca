- name: find-function
  prompt: Which file defines the function parse_invoice? Name only that file.
  answer: [ledger.py]
  among: '\w+\.py'
  files:
    app/main.py: |
      from app import ledger, report

      report.show(ledger.load("march.txt"))
    app/ledger.py: |
      def parse_invoice(line):
          number, amount = line.split(",")
          return number, float(amount)


      def load(path):
          return [parse_invoice(line) for line in open(path)]
    app/invoice.py: |
      def format_invoice(number, amount):
          return f"{number}: {amount:.2f}"
    app/report.py: |
      from app.invoice import format_invoice


      def show(rows):
          for number, amount in rows:
              print(format_invoice(number, amount))

- name: find-setting
  prompt: What port does the admin service use, according to services.ini? Give only that port.
  answer: ["7315"]
  among: '\d{4,}'
  files:
    services.ini: |
      [web]
      port = 8080

      [admin]
      port = 7315

      [metrics]
      port = 9102

- name: find-message
  prompt: A user saw the message "quota exceeded". Which error code goes with it in this project? Give only that code.
  answer: [E4172]
  among: 'E\d{4}'
  files:
    src/auth.js: |
      export const expired = () => fail("E2209", "session expired");
    src/upload.js: |
      export const tooLarge = () => fail("E4130", "file too large");
      export const full = () => fail("E4172", "quota exceeded");
    src/search.js: |
      export const slow = () => fail("E5008", "search timed out");

- name: find-owner-ko
  prompt: teams.csv에서 결제 팀의 내선 번호를 찾아 줘. 그 번호만 알려 줘.
  answer: ["4826"]
  among: '\d{4,}'
  files:
    teams.csv: |
      팀,내선
      배송,3190
      결제,4826
      보안,5573
