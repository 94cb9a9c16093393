#include "../init/project.h"
#include "cli.h"

#include <getopt.h>
#include <stdio.h>

static const char usage[] =
    "Usage: cuddev init NAME\n"
    "Starts a device library in the folder NAME: a device function, a host wrapper, a test, and "
    "an\n"
    "Autotools build with its own copy of the build kit. It never overwrites a file.\n"
    "\n"
    "NAME is letters and digits, joined by - or _. It may be the last part of a path.\n";

int init_main(int argc, char **argv)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
    const int option = getopt_long(argc, argv, "h", options, NULL);
    if (option == 'h') {
        fputs(usage, stdout);
        return EXIT_HEALTHY;
    }
    if (option != -1 || optind != argc - 1)
        return complain_of_usage("init", option == -1 ? "give one name" : NULL);

    g_autoptr(GError) error = NULL;
    if (!project_write(argv[optind], &error))
        return complain("%s", error->message);
    puts("The project is written. In its folder, run:\n\n    autoreconf -i && ./configure && make "
         "check");
    return EXIT_HEALTHY;
}
