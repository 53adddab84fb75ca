- name: explain-result
  prompt: Read fees.py. What does shipping_fee(30) return? Give only the number.
  answer: ["1250"]
  among: '\d{3,}'
  files:
    fees.py: |
      def shipping_fee(weight):
          if weight > 50:
              return 2900
          if weight > 20:
              return 1250
          return 475

- name: explain-error
  prompt: Which exception does load_user in users.py raise when the user does not exist? Name only that one.
  answer: [UnknownAccountError]
  among: '\w+Error'
  files:
    users.py: |
      from errors import BadIdError, LockedError, UnknownAccountError


      def load_user(users, user_id):
          if user_id < 0:
              raise BadIdError(user_id)
          if user_id not in users:
              raise UnknownAccountError(user_id)
          if users[user_id].locked:
              raise LockedError(user_id)
          return users[user_id]

- name: explain-log
  prompt: The deploy failed. Look at deploy.log and tell me which environment variable has to be set. Name only that one.
  answer: [QUEUE_URL]
  among: '[A-Z]+_URL'
  files:
    deploy.log: |
      10:02:11 info  starting the deploy
      10:02:12 info  DATABASE_URL is set
      10:02:12 warn  CACHE_URL is not set, going on without a cache
      10:02:13 error QUEUE_URL is not set, cannot go on
      10:02:13 info  rolled back

- name: explain-default-ko
  prompt: client.js를 읽고, timeout을 주지 않으면 몇 밀리초가 쓰이는지 알려 줘. 숫자 하나만 답해 줘.
  answer: ["4500"]
  among: '\d{3,}'
  files:
    client.js: |
      const RETRY_DELAY = 250;
      const LONGEST = 60000;

      export function connect(options) {
        const timeout = options.timeout ?? 4500;
        return open(Math.min(timeout, LONGEST), RETRY_DELAY);
      }
