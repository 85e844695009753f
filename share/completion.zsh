#compdef jobdoctor

local program=${(Q)words[1]/#\~\//$HOME/} curcontext=$curcontext state line ret=1
local -a verbs common app loading check codes
typeset -A opt_args

verbs=(
  'check:will it start, on every host?'
  'libs:what loads, from where and why'
  'run:run it, and say why it failed or was slow'
  'gpu:is each card as fast as it should be?'
  'explain:the page for a finding, or the cause of the errors in a log'
  'show:render a saved report again'
)
common=(
  '--format=[the form of the report]:form:(text json html)'
  '(-o --output)'{-o+,--output=}'[write the report to a file]:file:_files'
  '--timeout=[how long to wait for hosts and drivers]:seconds: '
  '--strict[warnings fail too]'
  '(- *)'{-h,--help}'[print the usage]'
  '(- *)'{-V,--version}'[print the version, and what was built in]'
)
app=('*--app=[mark the application]:application:_files')
loading=(
  '--tree[show every library, why it won, and the copies that it hides]'
  '*--env=[judge with this variable set]:variable:_parameters -g "*export*" -S ='
  '--root=[judge inside an unpacked image]:image:_files -/'
)
check=($common $app $loading '--allocate[outside an allocation, let srun ask for one]')

_arguments -C -S -A '-*' $check '*:: :->rest' && ret=0
[[ $state == rest ]] || return ret

if (( CURRENT == 1 )); then
  _describe -t verbs verb verbs && ret=0
  # Every command would hide the few verbs.
  [[ -n $PREFIX ]] && _normal && ret=0
  return ret
fi

case $words[1] in
  check)
    _arguments -S -A '-*' $check '*:: : _normal'
    ;;
  libs)
    _arguments -S $common $loading \
      '--loaded-by=[the program that a plug-in will be loaded into]:program:_files' '*:file:_files'
    ;;
  run)
    _arguments -S -A '-*' $common $app \
      '--check-gpu[afterwards, benchmark the cards that the job used]' \
      '--messages=-[list what was sent beside what arrived]::filter: ' \
      '*:: : _normal'
    ;;
  gpu)
    _arguments -S -A '-*' $common $app \
      '--suite=[also run a suite of workloads]:suite:(parboil)' \
      '*--only=[run only this workload]:workload:(sgemm stencil spmv histo lbm mri-q cutcp tpacf bfs sad mri-gridding)' \
      '--stress=[check results and clocks under sustained load]:seconds: ' \
      '--baseline=[compare with an earlier report]:report:_files' \
      '*:: : _normal'
    ;;
  explain)
    codes=(${${(f)"$($program explain 2>/dev/null)"}/ /:})
    _arguments -S $common ':code or log:{_describe code codes; _files}'
    ;;
  show)
    _arguments -S $common ':report:_files'
    ;;
  *)
    _normal
    ;;
esac
