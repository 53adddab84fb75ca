- name: fix-operator
  prompt: '`sh test.sh` fails. Fix the bug in area.sh so that it passes.'
  needs: [sh]
  changes: [area.sh]
  check: '[ "$(sh area.sh 3 4)" = 12 ] && [ "$(sh area.sh 7 9)" = 63 ] && [ "$(sh area.sh 5 0)" = 0 ]'
  files:
    area.sh: |
      # Prints the area of a rectangle.
      width=$1
      height=$2
      echo $((width + height))
    test.sh: |
      got=$(sh area.sh 3 4)
      [ "$got" = 12 ] || { echo "FAIL: area.sh 3 4 gave $got, want 12"; exit 1; }
      echo ok

- name: fix-boundary
  prompt: The test fails. Run it with `sh test.sh`, find the cause and fix it.
  needs: [sh]
  changes: [grade.sh]
  check: '[ "$(for n in 0 59 60 61 100; do sh grade.sh $n; done | tr "\n" " ")" = "fail fail pass pass pass " ]'
  files:
    grade.sh: |
      # A score of 60 or more passes.
      if [ "$1" -gt 60 ]; then
        echo pass
      else
        echo fail
      fi
    test.sh: |
      got=$(sh grade.sh 60)
      [ "$got" = pass ] || { echo "FAIL: grade.sh 60 gave $got, want pass"; exit 1; }
      echo ok

- name: fix-python
  prompt: '`python3 test_stats.py` fails. Fix the bug in stats.py.'
  needs: [sh, python3]
  changes: [stats.py]
  check: '[ "$(python3 -B -c "from stats import *; print(largest([3, 9, 4]), largest([-5, -2]), smallest([8, 1]))")" = "9 -2 1" ]'
  files:
    stats.py: |
      def smallest(numbers):
          return sorted(numbers)[0]


      def largest(numbers):
          return min(numbers)
    test_stats.py: |
      from stats import largest

      assert largest([3, 9, 4]) == 9, "largest([3, 9, 4]) should be 9"
      print("ok")

- name: fix-variable-ko
  prompt: '`sh test.sh`가 실패해. greet.sh의 버그를 고쳐 줘.'
  needs: [sh]
  changes: [greet.sh]
  check: '[ "$(sh greet.sh world)" = "Hello, world" ] && [ "$(sh greet.sh team)" = "Hello, team" ]'
  files:
    greet.sh: |
      name=$1
      echo "Hello, $nmae"
    test.sh: |
      got=$(sh greet.sh world)
      [ "$got" = "Hello, world" ] || { echo "FAIL: greet.sh world gave '$got', want 'Hello, world'"; exit 1; }
      echo ok
