import django.db.models.deletion
import queueadmin.clock
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('clusters', '0009_setting_faults'),
    ]

    operations = [
        migrations.CreateModel(
            name='Recorder',
            fields=[
                ('cluster', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, serialize=False, to='clusters.cluster')),
                ('serial', models.BigIntegerField(default=0)),
                ('due', models.DateTimeField(default=queueadmin.clock.now)),
                ('began', models.DateTimeField(null=True)),
                ('at', models.DateTimeField(null=True)),
                ('unbroken_since', models.DateTimeField(null=True)),
                ('problem', models.TextField(blank=True)),
                ('cannot_show', models.JSONField(default=list)),
                ('waiting', models.PositiveIntegerField(default=0)),
                ('waiting_since', models.DateTimeField(null=True)),
                ('edition', models.CharField(blank=True, max_length=32)),
                ('first_hour', models.IntegerField(default=0)),
                ('closed_until', models.IntegerField(default=0)),
                ('aged_until', models.DateTimeField(default=queueadmin.clock.now)),
            ],
        ),
        migrations.CreateModel(
            name='Block',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('hours', models.PositiveSmallIntegerField()),
                ('start', models.IntegerField()),
                ('shard', models.PositiveSmallIntegerField()),
                ('packed', models.BinaryField()),
                ('cluster', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='clusters.cluster')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('cluster', 'hours', 'start', 'shard'), name='one_block')],
            },
        ),
        migrations.CreateModel(
            name='Chunk',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('first_submitted', models.FloatField()),
                ('last_finished', models.FloatField()),
                ('packed', models.BinaryField()),
                ('cluster', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='clusters.cluster')),
            ],
            options={
                'indexes': [models.Index(fields=['cluster', 'last_finished', 'first_submitted'], name='workloads_c_cluster_90f6a0_idx')],
            },
        ),
        migrations.CreateModel(
            name='Current',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('applications', 'Applications'), ('hours', 'Hours'), ('waiting', 'Waiting')], max_length=16)),
                ('packed', models.BinaryField()),
                ('cluster', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='clusters.cluster')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('cluster', 'kind'), name='one_current_row_of_each_kind')],
            },
        ),
        migrations.CreateModel(
            name='Gap',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.FloatField()),
                ('end', models.FloatField()),
                ('cluster', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='clusters.cluster')),
            ],
            options={
                'indexes': [models.Index(fields=['cluster', 'end', 'start'], name='workloads_g_cluster_81a8ea_idx')],
            },
        ),
    ]
