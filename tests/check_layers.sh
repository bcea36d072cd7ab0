#!/usr/bin/env bash
# Which folder may include which headers, beside its own. docs/architecture.md gives the reasons.
set -euo pipefail
cd "$(dirname "$0")/.."
status=0

# The headers that a folder installs for users.
installed() { find "${@/%//include}" -type f -printf 'mlpfleet/%f|' | sed 's/|$//'; }

# may_include FOLDER PATTERN...
may_include() {
  local allowed
  allowed=$(IFS='|' && echo "$1/.*|${*:2}")
  if grep -rnE '#include ("[a-z]+/|<mlpfleet/)' "$1" | grep -vE "[\"<]($allowed)(\.hpp)?[\">]"; then
    echo "^ not offered to $1/" && status=1
  fi
}

# never FOLDERS PATTERN REASON
never() {
  # shellcheck disable=SC2086
  if grep -rnE --include='*pp' --include='*.cu' "$2" $1; then echo "^ $3" && status=1; fi
}

library=$(installed support kernels backends nn)
engines='kernels/(backward_plan|batch|loss|random|sizes|summation|training_loop|update)'
launches='kernels/(cpu/(instruction_sets|kernel_table|workspace)|cuda/(entry|fleet_job|wide_arguments))'
tables='nn/(categories|table/(csv_writer|inputs|summary_rows|table|table_reader|targets))'
experiment='sim/(design/(design|document|limits|study_file)|formula/(elementary|formula)|scenario/(description|noise|scenario|stream)'
experiment+='|statistics/(line|rates|risk|small_values|summary)|study/(plan|retraining|run|runner|schedule|study|study_summary))'
commands='tool/commands/(backend_choice|columns|commands|progress)'

may_include support "$(installed support)"
may_include kernels "$(installed kernels)"
may_include backends "$(installed support kernels backends)" 'support/.*' "$engines" "$launches"
may_include nn "$library" 'support/(files|require)' 'kernels/(batch|lanes/scalar|loss|random)'
may_include sim "$library" 'support/(parallel|require)' kernels/random
may_include tool "$library" 'support/.*' kernels/random "$tables" "$experiment"
may_include python "$library" 'support/(files|require)' "$experiment" 'tool/(store/comparison|report/comparison_report)'
may_include bench/throughput "$library" 'support/files' kernels/random "$commands"

never kernels '#include <(vector|string|memory|thread|mutex|stdexcept|.*stream|cstdio|cstdlib)>' \
  'the kernels do not allocate, start threads, throw or do I/O'
never 'backends nn sim' '#include <(iostream|fstream)>|\b(fmt::print|f?printf|f?puts)\(|\b(fs|filesystem)::(exists|create|remove|rename|copy)' \
  'only tool/ prints, and only support/ and tool/ touch folders'
never 'backends nn sim tool python bench/throughput' \
  '#include <(unistd|fcntl|dlfcn|sched|spawn|semaphore|sys/.*)\.h>|#include <csignal>|getenv\(' \
  'calls to the operating system belong in support/'
exit $status
