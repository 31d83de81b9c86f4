/* Turns the signals that files can raise into errors and messages. */
#ifndef MD_CLI_SIGNALS_H
#define MD_CLI_SIGNALS_H

void cli_handle_signals(void);

#endif
