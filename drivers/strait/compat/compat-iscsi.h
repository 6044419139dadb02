/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in iscsi_target_mod's names. */
#ifndef STRAIT_COMPAT_ISCSI_H
#define STRAIT_COMPAT_ISCSI_H

#ifndef STRAIT_HAVE_ISCSIT_CONN
#define iscsit_cmd iscsi_cmd
#define iscsit_conn iscsi_conn
#define iscsit_session iscsi_session
#endif

#endif /* STRAIT_COMPAT_ISCSI_H */
