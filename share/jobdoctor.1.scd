jobdoctor(1)

# NAME

jobdoctor - find out why a CUDA or MPI job will not start, is wrong or stuck, or is slow

# SYNOPSIS

*jobdoctor* [*check*] [_OPTIONS_] [*--*] _COMMAND_...++
*jobdoctor libs* [_OPTIONS_] _PATH_...++
*jobdoctor run* [_OPTIONS_] [*--*] _COMMAND_...++
*jobdoctor gpu* [_OPTIONS_] [*--* _LAUNCHER_ _ARGS_...]++
*jobdoctor explain* [_CODE_ | _LOGFILE_ | *-*]++
*jobdoctor show* [_OPTIONS_] _REPORT.json_

# DESCRIPTION

Put *jobdoctor* in front of the command that starts a job. It reports the cause
of a fault, the evidence and a fix, for every host that the job uses. It reaches
the hosts through the job's own launcher: Open MPI, MPICH, Intel MPI or srun. It
needs no root, and never applies a fix itself.

A fix is _confirmed_ if it was probed again through the launcher, _verified_ if
the model of the loader finds the fault gone, and otherwise _suggested_. What
could not be examined is listed as _not checked_.

# COMMANDS

## check

Will the command start, on every host? The application itself is never started.
This is the default command.

*--app* _WORD_
	Mark the application, behind a launcher or script that is not known. Every
	word before it is really run.

*--allocate*
	Outside an allocation, let srun ask for one.

*--tree*, *--env*, *--root*
	As for *libs*.

## libs

What loads, from where and why? A path is a program or library for Linux or
Windows, a jar, a wheel or a folder. Nothing is run.

*--tree*
	Show every library, why it won, and the copies that it hides.

*--env* _NAME_=_VALUE_
	Judge with this variable set. May be repeated.

*--root* _DIR_
	Judge inside an unpacked image, or a Windows drive.

*--loaded-by* _PROGRAM_
	The program that a plug-in will be loaded into.

## run

Run the command, and say why it failed or was slow: the machine, the launch or
the application. It watches loading, the use of MPI and of GPUs, and where the
time goes. The job keeps its own streams, and the report goes to standard error.
Each host needs jobdoctor at the same path.

*--check-gpu*
	Afterwards, benchmark the cards that the job used.

*--messages* [_FILTER_]
	List each MPI message as it was sent and as it arrived. The filter is any of
	from=_RANK_, to=_RANK_, rank=_RANK_, tag=_TAG_ and limit=_COUNT_, separated by
	commas.

*--app* _WORD_
	As for *check*.

## gpu

Is each card as fast as it should be? It measures this host's cards, or those on
every host of the launcher.

*--suite* parboil
	Also run the eleven Parboil workloads.

*--only* _NAME_
	Run only this workload of the suite. May be repeated.

*--stress* _SECONDS_
	Check results and clocks under sustained load.

*--baseline* _FILE_
	Compare with an earlier report in JSON.

*--app* _WORD_
	As for *check*.

## explain

Print the page for a finding's code, or with no argument the list of codes. Given
a job's log, or *-* for standard input, name the likely cause of its errors and
the command that will settle it.

## show

Render a report that was saved as JSON again, in any format.

# OPTIONS

*--format* text|json|html
	The form of the report. The default is text. The HTML page is one file, to
	attach to a ticket.

*-o*, *--output* _FILE_
	Write the report to the file, whole or not at all, and a summary to standard
	error.

*--timeout* _SECONDS_
	How long to wait for hosts and drivers.

*--strict*
	Warnings fail too.

*-h*, *--help*
	Print the usage.

*-V*, *--version*
	Print the version, and what was built in.

# EXIT STATUS

*0*
	Checked, and no error was found.

*1*
	At least one error was found.

*2*
	Wrong usage, or a named input cannot be read.

*3*
	No error was found, but the main question went unanswered.

Under *run*, a job that fails by itself keeps its status.

# ENVIRONMENT

*NO_COLOR*
	Turns off colour on a terminal.

*TMPDIR*
	Where archives, and an agent that is sent to another host, are unpacked.

# FILES

_libexec/jobdoctor_
	The GPU probe, and the libraries that *run* loads into a job. They are found
	from the real location of _bin/jobdoctor_.

_share/doc/jobdoctor_
	The full manual.

_~/.cache/jobdoctor_
	A link to _libexec/jobdoctor_, made only if that path has a space, a colon or
	a dollar sign.

# EXAMPLES

Find out why a job does not start on three hosts:

	jobdoctor mpirun -H n1,n2,n3 ./app

Watch a job in a batch script, and keep a page for the support desk:

	jobdoctor run --format html -o report.html -- srun ./app input.dat

Measure every card of an allocation:

	jobdoctor gpu -- srun --ntasks-per-node=1

# SEE ALSO

*ld.so*(8), *mpirun*(1), *srun*(1), *nvidia-smi*(1)
