import django.db.models.deletion
import queueadmin.clock
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("changes", "0001_initial"),
        ("clusters", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Rollout",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("draining", "Waiting"),
                            ("restoring", "Restoring"),
                            ("live", "Live"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("held", "Held"),
                        ],
                        db_index=True,
                        default="running",
                        max_length=16,
                    ),
                ),
                ("restart", models.BooleanField()),
                ("effects", models.JSONField()),
                ("excused", models.JSONField()),
                ("cancel_asked", models.BooleanField(default=False)),
                ("failure", models.TextField(blank=True)),
                ("in_doubt", models.BooleanField(default=False)),
                ("outcome", models.TextField(blank=True)),
                ("contradiction", models.JSONField(null=True)),
                ("turn", models.BigIntegerField(default=0)),
                ("deadline", models.DateTimeField(null=True)),
                ("due", models.DateTimeField(default=queueadmin.clock.now)),
                ("started", models.DateTimeField(default=queueadmin.clock.now)),
                ("finished", models.DateTimeField(null=True)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "change",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rollouts",
                        to="changes.change",
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="rollouts", to="clusters.cluster"
                    ),
                ),
                (
                    "expects",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="clusters.revision"
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="clusters.blob"
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="clusters.blob"
                    ),
                ),
                (
                    "written",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="clusters.blob"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="LogLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=queueadmin.clock.now)),
                ("tone", models.CharField(blank=True, max_length=8)),
                ("text", models.TextField()),
                (
                    "rollout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="log", to="rollouts.rollout"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "purpose",
                    models.CharField(
                        choices=[("forward", "Forward"), ("repair", "Repair"), ("undo", "Undo")], max_length=16
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[("refresh", "refresh"), ("drain", "drain"), ("restart", "restart")], max_length=16
                    ),
                ),
                ("summary", models.TextField()),
                ("queues", models.JSONField(default=list)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("started", "Started"),
                            ("failing", "Failing"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("skipped", "Skipped"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("process", models.CharField(blank=True, max_length=200)),
                ("restarting", models.BooleanField(default=False)),
                ("setbacks", models.PositiveIntegerField(default=0)),
                ("failure", models.TextField(blank=True)),
                ("tolerated", models.JSONField(default=list)),
                (
                    "config",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="clusters.blob"
                    ),
                ),
                (
                    "rollout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="steps", to="rollouts.rollout"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddConstraint(
            model_name="rollout",
            constraint=models.UniqueConstraint(
                condition=models.Q(("finished", None)), fields=("change",), name="one_running_rollout_per_change"
            ),
        ),
    ]
